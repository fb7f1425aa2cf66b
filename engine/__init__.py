"""The rules. Nothing here touches a network, a file, `mcp` or `openai`; time and ids are passed in."""
