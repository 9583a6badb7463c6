# The same, with darker and paler prints too.
defaults:
  - capture
  - _self_

gain: [0.35, 1.1]
ink: [0.45, 1.1]
