"""Prints the nested entities that a worker has written through a registry, up to the topic's end.

pip install 'confluent-kafka[avro,schemaregistry]'
python read_entities.py localhost:9092 http://localhost:8081/apis/ccompat/v6 entities
"""

import sys

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext


def main(brokers: str, registry: str, topic: str) -> None:
    decode = AvroDeserializer(SchemaRegistryClient({"url": registry}), conf={"subject.name.strategy.type": "TOPIC"})
    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": "entities-example",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
        }
    )
    unfinished = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
    consumer.assign([TopicPartition(topic, partition) for partition in unfinished])
    while unfinished:
        if (message := consumer.poll(1)) is None:
            continue
        if error := message.error():
            if error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            unfinished.discard(message.partition() or 0)
        elif isinstance(result := decode(message.value(), SerializationContext(topic, MessageField.VALUE)), dict):
            print(result["id"])
            # A parent always comes before its children, so indenting by depth draws the tree.
            for entity in result["entities"]:
                print("  " * (1 + entity["depth"]) + f"{entity['name']} ({entity['type']})")
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
