# The conll04 run on a large encoder, cut to what two cores can train in half an hour.
extends: conll04
model_name_or_path: FacebookAI/roberta-large
frozen_layers: 10
num_train_epochs: 10
