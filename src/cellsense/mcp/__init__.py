"""An MCP server that hands the tables in a folder to a language-model agent."""
