# For docker-compose.yml, where a service's name resolves to all its replicas.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: headtail
    dns_sd_configs:
      - names: [worker, worker-gpu]
        type: A
        port: 9464
        refresh_interval: 10s
