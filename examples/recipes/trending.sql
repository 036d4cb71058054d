-- The three organisations that the most stories name in each hour, from the results of trending.conf.
-- Needs flink-sql-connector-kafka and flink-sql-avro-confluent-registry. The addresses are docker-compose.yml's.
SET 'sql-client.execution.result-mode' = 'tableau';
SET 'table.display.max-column-width' = '60';
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.state.ttl' = '30 d';
-- To follow the topic, remove the next line and the one with 'scan.bounded.mode'.
SET 'execution.runtime-mode' = 'batch';

CREATE TABLE results (
  id STRING,
  concepts ARRAY<ROW<name STRING NOT NULL, `type` STRING NOT NULL> NOT NULL> NOT NULL,
  published TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'
) WITH (
  'connector' = 'kafka',
  'topic' = 'rss-entities',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'scan.bounded.mode' = 'latest-offset',
  'format' = 'avro-confluent',
  'avro-confluent.url' = 'http://localhost:8081/apis/ccompat/v6'
);

-- Not a window: a feed lists days of items with the newest first, and a watermark would drop the older ones as late.
CREATE VIEW mentions AS
SELECT id, DATE_FORMAT(published, 'yyyy-MM-dd HH:00') AS `hour`, concept.name
FROM results CROSS JOIN UNNEST(concepts) AS concept (name, `type`)
WHERE concept.`type` = 'ORG';

-- A feed that is fetched again repeats its items, hence DISTINCT. LOWER joins "NATO" and "Nato".
CREATE VIEW hourly AS
SELECT `hour`, MIN(name) AS organisation, COUNT(DISTINCT id) AS stories
FROM mentions
GROUP BY `hour`, LOWER(name);

SELECT `hour`, organisation, stories
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY `hour` ORDER BY stories DESC, organisation) AS place FROM hourly)
WHERE place <= 3;
