defaults:
  - livdet2017
