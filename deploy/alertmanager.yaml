# Merge into alertmanager.yml. Put the route first; with `continue`, your other receivers still get every alert.
route:
  receiver: default
  routes:
    - receiver: argo-why
      matchers:
        - severity =~ "warning|critical"
      continue: true
      # The bot makes one thread of an app's alerts, however they are grouped here.
      group_by: [alertname, cluster, namespace]
      group_wait: 10s
      group_interval: 1m
      # Under a day: the bot gives up on an alert that is not repeated for that long.
      repeat_interval: 4h
    # A matching route keeps an alert from the top receiver, so that one needs a route too.
    - receiver: default

receivers:
  - name: default
  - name: argo-why
    webhook_configs:
      - url: http://argo-why.argo-why.svc:3000/webhooks/alertmanager
        send_resolved: true
        # Keeps a message under the bot's 1 MiB. The bot posts how many were left out.
        max_alerts: 300
        http_config:
          authorization:
            # Holds the value of ARGO_WHY_WEBHOOK_TOKEN.
            credentials_file: /etc/alertmanager/secrets/argo-why/token
