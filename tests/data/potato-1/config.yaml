server_name: notes
annotation_task_name: Notes
output_annotation_dir: out
output_annotation_format: tsv
annotation_codebook_url: ''
data_files:
- data.jsonl
item_properties:
  id_key: id
  text_key: text
user_config:
  allow_all_users: true
  users: []
alert_time_each_instance: 10000
annotation_schemes:
- annotation_type: likert
  name: fluency
  description: F
  size: 10
  min_label: 'no'
  max_label: 'yes'
- annotation_type: radio
  name: faithful
  description: G
  labels:
  - 'yes'
  - 'no'
  sequential_key_binding: true
- annotation_type: radio
  name: tone
  description: T
  labels:
  - warm
  - cold
- annotation_type: number
  name: errors
  description: E
- annotation_type: slider
  name: sure
  description: S
  min_value: 0
  max_value: 100
  starting_value: 50
- annotation_type: multirate
  name: rate
  description: R
  options:
  - clear
  - short
  labels:
  - '1'
  - '2'
  - '3'
- annotation_type: text
  name: why
  description: W
site_dir: default
