-- Which entities lie inside which, from the results that a worker has written through a registry.
-- Needs flink-sql-connector-kafka and flink-sql-avro-confluent-registry. The addresses are docker-compose.yml's.
SET 'sql-client.execution.result-mode' = 'tableau';
SET 'table.display.max-column-width' = '60';
-- To follow the topic, remove the next line and the one with 'scan.bounded.mode'.
SET 'execution.runtime-mode' = 'batch';

-- A table names only the fields that it wants, so it keeps working when a release adds more.
CREATE TABLE results (
  id STRING,
  entities ARRAY<ROW<`type` STRING NOT NULL, name STRING NOT NULL, score DOUBLE NOT NULL, parent INT> NOT NULL> NOT NULL
) WITH (
  'connector' = 'kafka',
  'topic' = 'entities',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'scan.bounded.mode' = 'latest-offset',
  'format' = 'avro-confluent',
  'avro-confluent.url' = 'http://localhost:8081/apis/ccompat/v6'
);

-- `parent` counts from 0, and SQL's arrays from 1.
SELECT id, entity.name, entity.`type`, entities[entity.parent + 1].name AS inside
FROM results CROSS JOIN UNNEST(entities) AS entity (`type`, name, score, parent)
WHERE entity.parent IS NOT NULL;
