apiVersion: 1
providers:
  - name: turnwire
    type: file
    options:
      path: /etc/grafana/dashboards
