# promtool test rules deploy/prometheus/rules.test.yaml
# Each case holds a series that must fire and a like one that must not, or a quiet time before the trouble.
rule_files: [rules.yaml]
tests:
  - name: a service is down when its last replica fails or vanishes
    interval: 1m
    input_series:
      - {series: 'up{job="edgewise", service="gateway", instance="a"}', values: 1x10}
      - {series: 'up{job="edgewise", service="gateway", instance="b"}', values: 0x10}
      - {series: 'up{job="edgewise", service="edge"}', values: 1 1 0x8}
      - {series: 'up{job="edgewise", service="grouping"}', values: 1 1 stale}
      - {series: 'up{job="edgewise", service="segmentation"}', values: 1x5 0 0 1x3}
      - {series: 'up{job="edgewise", service="descriptor"}', values: 1x10}
      - {series: 'up{job="edgewise", service="search"}', values: 1x10}
    alert_rule_test:
      - {alertname: EdgewiseServiceDown, eval_time: 4m}
      - alertname: EdgewiseServiceDown
        eval_time: 7m
        exp_alerts:
          - {exp_labels: {severity: critical, service: edge}, exp_annotations: {summary: No replica of edge answers.}}
          - {exp_labels: {severity: critical, service: grouping}, exp_annotations: {summary: No replica of grouping answers.}}

  - name: one of two gateways loses Kafka
    interval: 1m
    input_series:
      - {series: 'up{job="edgewise", service="gateway", instance="a"}', values: 1x10}
      - {series: 'up{job="edgewise", service="gateway", instance="b"}', values: 1x10}
      - {series: 'edgewise_consumer_lag{instance="a"}', values: 0x10}
      - {series: 'edgewise_consumer_lag{instance="b"}', values: 0 0 stale}
    alert_rule_test:
      - alertname: EdgewiseGatewayDisconnected
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: edgewise, service: gateway, instance: b}
            exp_annotations: {summary: The gateway at b is not connected to Kafka.}

  - name: a stuck stage and a dead one are stalled, and a busy one and an idle one are not
    interval: 1m
    input_series:
      - {series: 'edgewise_consumer_lag{stage="edge"}', values: 400x10}
      - {series: 'edgewise_stage_messages_total{stage="edge"}', values: 0+600x10}
      - {series: 'edgewise_consumer_lag{stage="grouping"}', values: 9x10}
      - {series: 'edgewise_stage_messages_total{stage="grouping"}', values: 70x10}
      - {series: 'edgewise_consumer_lag{stage="segmentation"}', values: 9x10}
      - {series: 'edgewise_consumer_lag{stage="descriptor"}', values: 0x10}
    alert_rule_test:
      - alertname: EdgewiseStageStalled
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, stage: grouping}
            exp_annotations: {summary: "Messages wait for grouping, and it handles none."}
          - exp_labels: {severity: critical, stage: segmentation}
            exp_annotations: {summary: "Messages wait for segmentation, and it handles none."}

  - name: slow uploads are fine, and slow frames are not
    interval: 1m
    input_series:
      - {series: 'edgewise_searchable_seconds_bucket{lane="bulk", le="5"}', values: 0x40}
      - {series: 'edgewise_searchable_seconds_bucket{lane="bulk", le="15"}', values: 0+100x40}
      - {series: 'edgewise_searchable_seconds_bucket{lane="bulk", le="+Inf"}', values: 0+100x40}
      - {series: 'edgewise_searchable_seconds_bucket{lane="live", le="5"}', values: 0+100x20 2050+50x19}
      - {series: 'edgewise_searchable_seconds_bucket{lane="live", le="15"}', values: 0+100x40}
      - {series: 'edgewise_searchable_seconds_bucket{lane="live", le="+Inf"}', values: 0+100x40}
    alert_rule_test:
      - {alertname: EdgewiseLiveFramesSlow, eval_time: 20m}
      - alertname: EdgewiseLiveFramesSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Over 5% of camera frames take more than 5 s to become searchable.}

  - name: unchanged frames do not hide skipped ones
    interval: 1m
    input_series:
      - {series: 'edgewise_camera_frames_total{fate="unchanged"}', values: 0+1000x40}
      - {series: 'edgewise_camera_frames_total{fate="accepted"}', values: 0+30x40}
      - {series: 'edgewise_camera_frames_total{fate="skipped"}', values: 0+1x20 30+10x19}
    alert_rule_test:
      - {alertname: EdgewiseFramesSkipped, eval_time: 20m}
      - alertname: EdgewiseFramesSkipped
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 25% of the frames that show a change are skipped.}

  - name: a camera that another gateway reads is not down
    interval: 1m
    input_series:
      - {series: 'edgewise_camera_up{camera="door", instance="a"}', values: 0x10}
      - {series: 'edgewise_camera_up{camera="door", instance="b"}', values: 1x10}
      - {series: 'edgewise_camera_up{camera="yard", instance="a"}', values: 1 0x9}
    alert_rule_test:
      - alertname: EdgewiseCameraDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, camera: yard}
            exp_annotations: {summary: The camera yard delivers no frames.}

  - name: a dead receiver
    interval: 1m
    input_series:
      - {series: 'edgewise_output_up{output="mqtt"}', values: 1x15}
      - {series: 'edgewise_output_up{output="shop"}', values: 1 0x14}
    alert_rule_test:
      - alertname: EdgewiseOutputDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, output: shop}
            exp_annotations: {summary: The output shop takes no matches.}

  - name: refused uploads and rare failures are quiet
    interval: 1m
    input_series:
      - {series: 'edgewise_stage_messages_total{stage="gateway"}', values: 0+100x20}
      - {series: 'edgewise_stage_failures_total{stage="gateway"}', values: 0+50x20}
      - {series: 'edgewise_stage_messages_total{stage="edge"}', values: 0+100x20}
      - {series: 'edgewise_stage_failures_total{stage="edge"}', values: 0+1x20}
      - {series: 'edgewise_stage_messages_total{stage="descriptor"}', values: 0+100x20}
      - {series: 'edgewise_stage_failures_total{stage="descriptor"}', values: 0+20x20}
    alert_rule_test:
      - alertname: EdgewiseImagesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, stage: descriptor}
            exp_annotations: {summary: 20% of the images fail in descriptor.}

  - name: one loss is quiet, and steady losses are not
    interval: 1m
    input_series:
      - {series: edgewise_resent_images_total, values: 0 300x19 301+1x20}
    alert_rule_test:
      - {alertname: EdgewiseImagesResent, eval_time: 18m}
      - alertname: EdgewiseImagesResent
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Images keep getting lost on their way, and are sent again."}

  - name: each mode's queries count alone
    interval: 1m
    input_series:
      - {series: 'edgewise_query_seconds_bucket{mode="photo", le="1"}', values: 0+900x20}
      - {series: 'edgewise_query_seconds_bucket{mode="photo", le="+Inf"}', values: 0+900x20}
      - {series: 'edgewise_query_seconds_bucket{mode="sketch", le="1"}', values: 0+5x20}
      - {series: 'edgewise_query_seconds_bucket{mode="sketch", le="2.5"}', values: 0+10x20}
      - {series: 'edgewise_query_seconds_bucket{mode="sketch", le="+Inf"}', values: 0+10x20}
    alert_rule_test:
      - alertname: EdgewiseQueriesSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, mode: sketch}
            exp_annotations: {summary: Over 5% of sketch queries take more than 1 s.}

  - name: a large disk that starts to fill fast
    interval: 1m
    input_series:
      - {series: edgewise_disk_free_bytes, values: 100000000000x60 100000000000-500000000x120}
    alert_rule_test:
      - {alertname: EdgewiseDiskFilling, eval_time: 1h}
      - alertname: EdgewiseDiskFilling
        eval_time: 3h
        exp_alerts: &filling
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The pictures' disk has under 2 GB free, or will be full within a day."}

  - name: a full disk, which fills no further
    interval: 1m
    input_series:
      - {series: edgewise_disk_free_bytes, values: 250000000x60}
    alert_rule_test:
      - {alertname: EdgewiseDiskFilling, eval_time: 1h, exp_alerts: *filling}

  - name: one volume is nearly full, one fills fast, and one has room
    interval: 1m
    input_series:
      - {series: 'kubelet_volume_stats_available_bytes{namespace="edgewise", persistentvolumeclaim="data-qdrant-0"}', values: 150x60}
      - {series: 'kubelet_volume_stats_capacity_bytes{namespace="edgewise", persistentvolumeclaim="data-qdrant-0"}', values: 1000x60}
      - {series: 'kubelet_volume_stats_available_bytes{namespace="edgewise", persistentvolumeclaim="data-postgres-0"}', values: 900-1x60}
      - {series: 'kubelet_volume_stats_capacity_bytes{namespace="edgewise", persistentvolumeclaim="data-postgres-0"}', values: 1000x60}
      - {series: 'kubelet_volume_stats_available_bytes{namespace="edgewise", persistentvolumeclaim="data-kafka-0"}', values: 500x60}
      - {series: 'kubelet_volume_stats_capacity_bytes{namespace="edgewise", persistentvolumeclaim="data-kafka-0"}', values: 1000x60}
    alert_rule_test:
      - alertname: EdgewiseVolumeFilling
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, persistentvolumeclaim: data-qdrant-0}
            exp_annotations: {summary: "data-qdrant-0 is over 80% full, or will be full within a day."}
          - exp_labels: {severity: warning, persistentvolumeclaim: data-postgres-0}
            exp_annotations: {summary: "data-postgres-0 is over 80% full, or will be full within a day."}

  - name: one replica has lost the catalogue, and another had a blip
    interval: 1m
    input_series:
      - {series: 'edgewise_catalogue_up{instance="a"}', values: 1 1 0x8}
      - {series: 'edgewise_catalogue_up{instance="b"}', values: 1x4 0 1x4}
    alert_rule_test:
      - alertname: EdgewiseCatalogueDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: The search service at a cannot use PostgreSQL.}
