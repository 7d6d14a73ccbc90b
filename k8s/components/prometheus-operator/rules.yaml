# Generated: deploy/prometheus/operator-rules.sh > k8s/components/prometheus-operator/rules.yaml
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: edgewise
spec:
  groups:
    - name: edgewise
      rules:
        - record: service:edgewise_replicas:count
          expr: count by (service) (up{job="edgewise"} == 1)

        # A stopped container leaves discovery, so only its absence shows.
        - alert: EdgewiseServiceDown
          expr: |
            absent(service:edgewise_replicas:count{service="gateway"})
            or absent(service:edgewise_replicas:count{service="edge"})
            or absent(service:edgewise_replicas:count{service="grouping"})
            or absent(service:edgewise_replicas:count{service="segmentation"})
            or absent(service:edgewise_replicas:count{service="descriptor"})
            or absent(service:edgewise_replicas:count{service="search"})
          for: 3m
          labels: {severity: critical}
          annotations: {summary: "No replica of {{ $labels.service }} answers."}

        # A gateway reports lag only while it is connected.
        - alert: EdgewiseGatewayDisconnected
          expr: up{job="edgewise", service="gateway"} == 1 unless on (instance) edgewise_consumer_lag
          for: 3m
          labels: {severity: critical}
          annotations: {summary: "The gateway at {{ $labels.instance }} is not connected to Kafka."}

        - alert: EdgewiseCatalogueDown
          expr: min by (instance) (edgewise_catalogue_up) == 0
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "The search service at {{ $labels.instance }} cannot use PostgreSQL."}

        - alert: EdgewiseStageStalled
          expr: |
            max by (stage) (edgewise_consumer_lag) > 0
            unless sum by (stage) (rate(edgewise_stage_messages_total[2m])) > 0
          for: 5m
          labels: {severity: critical}
          annotations: {summary: "Messages wait for {{ $labels.stage }}, and it handles none."}

        - alert: EdgewiseLiveFramesSlow
          expr: histogram_quantile(0.95, sum by (le) (rate(edgewise_searchable_seconds_bucket{lane="live"}[5m]))) > 5
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "Over 5% of camera frames take more than 5 s to become searchable."}

        - alert: EdgewiseFramesSkipped
          expr: |
            sum(rate(edgewise_camera_frames_total{fate="skipped"}[5m]))
            / sum(rate(edgewise_camera_frames_total{fate=~"skipped|accepted"}[5m])) > 0.1
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "{{ $value | humanizePercentage }} of the frames that show a change are skipped."}

        - alert: EdgewiseCameraDown
          expr: max by (camera) (edgewise_camera_up) == 0
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "The camera {{ $labels.camera }} delivers no frames."}

        - alert: EdgewiseOutputDown
          expr: min by (output) (edgewise_output_up) == 0
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "The output {{ $labels.output }} takes no matches."}

        # The gateway's failures are files that it refused, and their sender was told.
        - alert: EdgewiseImagesFailing
          expr: |
            sum by (stage) (rate(edgewise_stage_failures_total{stage!="gateway"}[5m]))
            / sum by (stage) (rate(edgewise_stage_messages_total[5m])) > 0.05
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "{{ $value | humanizePercentage }} of the images fail in {{ $labels.stage }}."}

        - alert: EdgewiseImagesResent
          expr: sum(increase(edgewise_resent_images_total[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "Images keep getting lost on their way, and are sent again."}

        - alert: EdgewiseQueriesSlow
          expr: histogram_quantile(0.95, sum by (le, mode) (rate(edgewise_query_seconds_bucket[5m]))) > 1
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "Over 5% of {{ $labels.mode }} queries take more than 1 s."}

        - alert: EdgewiseDiskFilling
          expr: |
            min(predict_linear(edgewise_disk_free_bytes[6h], 86400)) < 0
            or min(edgewise_disk_free_bytes) < 2e9
          for: 30m
          labels: {severity: warning}
          annotations: {summary: "The pictures' disk has under 2 GB free, or will be full within a day."}

        # The kubelet reports these, so the rule is silent under Compose, where all volumes share the pictures' disk.
        - alert: EdgewiseVolumeFilling
          expr: |
            min by (persistentvolumeclaim) (
              predict_linear(kubelet_volume_stats_available_bytes{namespace="edgewise"}[6h], 86400) < 0
              or kubelet_volume_stats_available_bytes{namespace="edgewise"}
              / kubelet_volume_stats_capacity_bytes{namespace="edgewise"} < 0.2
            )
          for: 30m
          labels: {severity: warning}
          annotations: {summary: "{{ $labels.persistentvolumeclaim }} is over 80% full, or will be full within a day."}
