name: spotlight
description: Dark, slow and spacious, for premium goods. Title and price show throughout.
tone: dark
margin: 84

styles:
  name: {face: serif, size: 96, weight: 600, lines: 4, leading: 1.12}

scenes:
  - for_each: pictures
    poster: true
    transition: {type: fade, seconds: 0.7}
    elements:
      - {type: media, fit: haze}
      - {type: media, fit: whole, move: alternate, zoom: 0.05, radius: 6, margin: 60}
      - type: stack
        hold: true
        place: clear
        height: 44%
        align: center
        gap: 22
        square: {place: bottom, height: 32%, gap: 8}
        wide: {place: right, width: 40%, height: 100%, align: start, stretch: true, gap: 30}
        children:
          - {type: logo, height: 68, tracking: 0.12, size: 36, square: {height: 44, size: 30}}
          - {type: text, text: "{title}", style: name, square: {size: 62, lines: 2}, wide: {lines: 5}}
          - {type: price, face: serif, size: 72, weight: 600, color: highlight, square: {size: 48}}
          - type: text
            text: "{item.text}"
            size: 60
            weight: 400
            enter: {type: fade, delay: 0.15, seconds: 0.5}
            exit: {type: fade, seconds: 0.2}
            square: {size: 40}
            wide: {size: 50, lines: 3}

  - when: brand
    optional: true
    seconds: {min: 1.5, max: 2.8}
    transition: {type: wipe, direction: up, seconds: 0.6}
    elements:
      - {type: media, source: first, fit: haze}
      - {type: media, source: first, fit: whole, zoom: 0.03, radius: 6, margin: 60}
      - type: stack
        place: clear
        height: 56%
        align: center
        gap: 26
        square: {place: bottom, height: 42%, gap: 14}
        wide: {place: right, width: 40%, height: 100%, align: start, stretch: true, gap: 32}
        children:
          - {type: logo, height: 120, tracking: 0.12, size: 48, square: {height: 70, size: 36}}
          - {type: text, text: "{title}", style: name, size: 68, lines: 3, square: {size: 48, lines: 2}}
          - {type: price, face: serif, size: 72, weight: 600, color: highlight, square: {size: 50}}
          - type: badge
            text: "{call_to_action}"
            style: label
            size: 40
            plate: text
            radius: 4
            enter: {type: fade, delay: 0.4}
            square: {size: 30}
          - {type: text, text: "{website}", size: 36, weight: 400, color: muted, square: {size: 30}}
