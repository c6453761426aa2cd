"""Records to a knowledge graph: its nodes, facts, queries and formats."""
