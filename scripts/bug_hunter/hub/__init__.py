"""The server that pools a team's experience, and its client. See references/SCAN.md."""
