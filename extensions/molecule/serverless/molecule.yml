---
scenario:
  name: serverless
