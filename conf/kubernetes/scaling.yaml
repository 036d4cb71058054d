# KEDA adds workers as the group's lag grows, and never more than the topic has partitions.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: headtail
spec:
  scaleTargetRef:
    name: headtail
  minReplicaCount: 1
  maxReplicaCount: 12
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka:9092
        consumerGroup: headtail.entities
        topic: sentences
        offsetResetPolicy: earliest
        lagThreshold: "5000" # For each worker: about ten seconds of what `headtail bench` says that one does.
