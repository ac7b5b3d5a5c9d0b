# A template to start from: cutline render PICTURES --template examples/launch.yaml --set badge="Just in"
name: launch
description: A badge and the title, a selling point for each picture, then the price.

fields:
  badge: {type: text, max: 20, default: New}

scenes:
  - for_each: first
    background: accent
    elements:
      - {type: media, fit: card}
      - type: stack
        place: clear
        wide: {place: right, width: 40%}
        align: center
        children:
          - {type: badge, text: "{badge}", style: label}
          - {type: text, text: "{title}", style: headline, lines: 3}

  - for_each: rest
    transition: {type: push, seconds: 0.35, ease: out_cubic}
    elements:
      - {type: media, fit: card, move: alternate}
      - type: text
        text: "{item.text}"
        style: headline
        align: center
        place: clear
        wide: {place: right, width: 40%}
        enter: {type: rise, by: word, delay: 0.2}

  - seconds: 2.5
    background: deep
    transition: fade
    elements:
      - type: stack
        align: center
        gap: 40
        children:
          - {type: logo, height: 120}
          - {type: price, size: 180, stacked: true, enter: {type: land, delay: 0.7}}
          - {type: badge, text: "{ask}", size: 60, enter: {type: pop, delay: 0.9}}
          - {type: text, text: "{website}", color: muted}
