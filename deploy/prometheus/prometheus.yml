# A starting point. The key file holds a key that was made without --tenant.
rule_files:
  - rules.yml

scrape_configs:
  - job_name: cutline
    scrape_interval: 30s
    authorization:
      credentials_file: cutline.key
    static_configs:
      - targets: ["127.0.0.1:8000"]
