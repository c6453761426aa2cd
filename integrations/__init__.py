"""Parts that drop into other frameworks: spaCy and LangChain."""
