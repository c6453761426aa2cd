# An encoder that already answers questions. At this rank the adapter stays under 20 MB.
model_name_or_path: deepset/roberta-base-squad2
lora_rank: 24
keep_labels: false
answers_new_labels: true
new_label_reader: beside
signatures: true
nested_entities: false
window_sentences: 1
window_pieces: 128
encoder_dropout: false
num_train_epochs: 2
per_device_train_batch_size: 16
unanswered_questions: 96
learning_rate: 6.0e-4
head_learning_rate: 1.0e-3
warmup_steps: 0.05
# Joined sentences lose the "no" for every label that either leaves unannotated.
join_share: 0.2
swap_share: 0.2
resume_from_checkpoint: last
