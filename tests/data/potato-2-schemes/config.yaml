annotation_task_name: Notes
task_dir: .
output_annotation_dir: out
data_files:
- data.jsonl
item_properties:
  id_key: id
  text_key: text
user_config:
  allow_all_users: true
annotation_schemes:
- annotation_type: pairwise
  name: pref
  description: pref?
  items_key: summaries
  allow_tie: true
- annotation_type: likert
  name: fluency
  description: Fluent?
  size: 10
  min_label: 'no'
  max_label: 'yes'
  bad_text_label:
    label_content: unreadable
- annotation_type: radio
  name: faithful
  description: Faithful?
  labels:
  - 'yes'
  - partly
  - 'no'
  randomize_order: true
- annotation_type: multiselect
  name: faults
  description: Faults?
  labels:
  - long
  - vague
- annotation_type: number
  name: errors
  description: Errors?
- annotation_type: multirate
  name: rate
  description: Rate
  options:
  - clear
  - short
  labels:
  - '1'
  - '2'
  - '3'
- annotation_type: text
  name: why
  description: Why?
