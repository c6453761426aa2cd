# Table 3 of UMT, "- Context Fusion": no highway layers and no BiGRU.
extends: umt
fusion_size: 0
