---
scenario:
  name: replace
