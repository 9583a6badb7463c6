defaults:
  - livdet2021
