global:
  scrape_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: blackboard
    authorization:
      credentials_file: /run/secrets/metrics_token
    static_configs:
      - targets: ["gateway-1:7477", "gateway-2:7477", "controller-1:7477", "controller-2:7477"]
