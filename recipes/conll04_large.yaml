# The conll04 run on a large encoder.
extends: conll04
model_name_or_path: FacebookAI/roberta-large
