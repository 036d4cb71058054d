-- The three organisations that the most stories name in each hour, from the results of trending.conf.
-- Needs flink-sql-connector-kafka and flink-sql-avro-confluent-registry. The addresses are docker-compose.yml's.
CREATE TABLE results (
  id STRING,
  concepts ARRAY<ROW<name STRING NOT NULL, `type` STRING NOT NULL> NOT NULL> NOT NULL,
  published TIMESTAMP_LTZ(3) METADATA FROM 'timestamp',
  WATERMARK FOR published AS published - INTERVAL '1' HOUR -- How late a feed may be.
) WITH (
  'connector' = 'kafka',
  'topic' = 'rss-entities',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'scan.bounded.mode' = 'latest-offset', -- Remove this line to follow the topic.
  'format' = 'avro-confluent',
  'avro-confluent.url' = 'http://localhost:8081/apis/ccompat/v6'
);

CREATE VIEW mentions AS
SELECT id, published, concept.name AS organisation
FROM results CROSS JOIN UNNEST(concepts) AS concept (name, `type`)
WHERE concept.`type` = 'ORG';

-- A feed that is fetched again repeats its items, hence DISTINCT.
CREATE VIEW hourly AS
SELECT window_start, window_end, organisation, COUNT(DISTINCT id) AS stories
FROM TABLE(TUMBLE(TABLE mentions, DESCRIPTOR(published), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, organisation;

SELECT DATE_FORMAT(window_start, 'yyyy-MM-dd HH:mm') AS `hour`, organisation, stories
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY stories DESC) AS place FROM hourly)
WHERE place <= 3;
