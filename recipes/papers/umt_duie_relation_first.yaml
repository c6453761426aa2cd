# Table 4 of UMT on DuIE 2.0: the sentence's relations are predicted before its subjects are known.
extends: umt_duie
order: relation_first
