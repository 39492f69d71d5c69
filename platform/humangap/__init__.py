"""People and AI agents attempt the same desktop tasks; see the gap."""
