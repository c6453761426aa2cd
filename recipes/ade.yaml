# ADE, which has no validation split, so a tenth of --train_file is held out.
num_train_epochs: 5
