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
  name: overall
  description: overall?
  items_key: summaries
  allow_tie: true
  randomize_order: true
- annotation_type: pairwise
  name: concise
  description: concise?
  items_key: summaries
  allow_tie: true
  randomize_order: true
- annotation_type: pairwise
  name: fixed
  description: fixed?
  items_key: summaries
  allow_tie: true
- annotation_type: pairwise
  name: by
  description: by?
  items_key: summaries
  allow_tie: true
  mode: multi_dimension
  dimensions:
  - name: tone
    allow_tie: true
- annotation_type: pairwise
  name: margin
  description: margin?
  items_key: summaries
  allow_tie: true
  mode: scale
  scale:
    min: -2
    max: 2
