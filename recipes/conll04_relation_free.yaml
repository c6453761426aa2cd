# Two more, gentler epochs for a trained conll04 model, given as --model_name_or_path, on files that also hold
# sentences without a relation.
extends: conll04
learning_rate: 4.0e-5
head_learning_rate: 3.0e-4
num_train_epochs: 2
