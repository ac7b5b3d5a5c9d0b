name: showcase
description: Calm and clear, for a listing's own page. Title and price show throughout.
tone: light

scenes:
  - for_each: pictures
    poster: true
    transition: {type: push, seconds: 0.55}
    elements:
      - {type: media, fit: whole, move: alternate, zoom: 0.05, margin: 52}
      - type: stack
        hold: true
        place: clear
        height: 46%
        align: center
        gap: 26
        square: {place: bottom, height: 33%, gap: 10}
        wide: {place: right, width: 40%, height: 100%, align: start, stretch: true, gap: 30}
        children:
          - {type: logo, height: 76, square: {height: 48, size: 32}}
          - {type: text, text: "{title}", style: headline, size: 92, square: {size: 62, lines: 2}, wide: {lines: 5}}
          - {type: price, size: 68, plate: button, square: {size: 46}}
          - type: text
            text: "{item.text}"
            size: 68
            color: highlight
            weight: 700
            enter: {type: rise, delay: 0.15, by: line}
            exit: {type: fade, seconds: 0.12}
            square: {size: 44}
            wide: {size: 56, lines: 3}

  - when: brand
    optional: true
    seconds: {min: 1.5, max: 2.6}
    transition: {type: push, seconds: 0.5}
    elements:
      - {type: media, source: first, fit: whole, zoom: 0.04, margin: 52}
      - type: stack
        place: clear
        height: 56%
        align: center
        gap: 26
        square: {place: bottom, height: 42%, gap: 14}
        wide: {place: right, width: 40%, height: 100%, align: start, stretch: true, gap: 32}
        children:
          - {type: logo, height: 130, size: 56, square: {height: 76, size: 42}}
          - {type: text, text: "{title}", style: headline, size: 64, lines: 3, square: {size: 48, lines: 2}}
          - {type: price, size: 84, square: {size: 56}}
          - {type: badge, text: "{call_to_action}", size: 56, enter: {type: pop, delay: 0.35}, square: {size: 42}}
          - {type: text, text: "{website}", size: 40, color: muted, square: {size: 32}}
