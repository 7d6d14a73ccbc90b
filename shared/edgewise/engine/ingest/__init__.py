"""The gateway's half: from an upload's bytes to a pending part on its way through the stages."""
