# The default model on a six-layer encoder that was distilled from its own. At this rank the adapter stays under 20 MB.
teacher: default
model_name_or_path: deepset/tinyroberta-squad2
lora_rank: 52
encoder_dropout: false
num_train_epochs: 1
per_device_train_batch_size: 16
learning_rate: 8.0e-4
head_learning_rate: 3.0e-4
warmup_steps: 0.03
join_share: 0.2
swap_share: 0.2
resume_from_checkpoint: last
