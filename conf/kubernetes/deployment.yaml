# Set the image to the one that you built from the Dockerfile, and the brokers and topics to yours.
apiVersion: v1
kind: ConfigMap
metadata:
  name: headtail
data:
  HEADTAIL_KAFKA_BROKERS: kafka:9092
  HEADTAIL_KAFKA_GROUP: headtail.entities
  HEADTAIL_INPUT_TOPICS: sentences
  HEADTAIL_OUTPUT_TOPIC: entities
  HEADTAIL_LOG_FORMAT: json
  # Files of the ConfigMap headtail-lists, such as /lists/watch.csv. Workers read a changed watch list without a restart.
  # A ConfigMap holds 1 MiB, so put the index of a large dictionary in the image.
  HEADTAIL_LINK_DICTIONARIES: ""
  HEADTAIL_LINK_WATCH: ""
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: headtail
  labels: {app.kubernetes.io/name: headtail}
spec:
  # No replicas here: scaling.yaml owns that number.
  selector:
    matchLabels: {app.kubernetes.io/name: headtail}
  template:
    metadata:
      labels: {app.kubernetes.io/name: headtail}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 15 # Longer than kafka.stop_seconds.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: lists
          configMap: {name: headtail-lists, optional: true}
      containers:
        - name: worker
          image: headtail:0.2.0
          envFrom:
            - configMapRef: {name: headtail}
            - secretRef: {name: headtail, optional: true} # HEADTAIL_KAFKA_PROPERTIES, with passwords.
          volumeMounts:
            - {name: lists, mountPath: /lists, readOnly: true} # No subPath, which would never be updated.
          ports:
            - {name: http, containerPort: 9464}
          resources:
            # The worker starts a thread for each core of the limit. For the CUDA image, add nvidia.com/gpu: 1.
            limits: {cpu: "2", memory: 1Gi}
            requests: {cpu: "2", memory: 1Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
