---
scenario:
  name: epc
