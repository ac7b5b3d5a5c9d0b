name: fullscreen
description: Lifestyle photos fill the frame, zoom in and dissolve. Title and price show throughout.
tone: dark

scenes:
  - for_each: pictures
    poster: true
    transition: {type: fade, seconds: 0.5}
    elements:
      - {type: media, fit: cover, zoom: 0.15}
      - type: stack
        hold: true
        place: clear
        height: 42%
        gap: 14
        wide: {width: 56%}
        children:
          - type: badge
            text: "{item.text}"
            size: 54
            lines: 2
            radius: 24
            enter: {type: wipe, delay: 0.15, seconds: 0.35}
            exit: {type: fade, seconds: 0.12}
            square: {size: 40}
            wide: {size: 44}
          - type: row
            plate: background
            radius: 30
            padding: 30
            gap: 40
            tall: {stretch: true}
            square: {padding: 22}
            wide: {padding: 26}
            children:
              - type: stack
                gap: 8
                children:
                  - {type: logo, height: 56, size: 32, square: {height: 42, size: 28}}
                  - {type: text, text: "{title}", style: headline, size: 64, lines: 3, square: {size: 50}, wide: {size: 56}}
              - {type: price, width: 48%, size: 56, stacked: true, color: highlight, square: {size: 48}}

  - when: brand
    optional: true
    seconds: {min: 1.5, max: 2.4}
    transition: {type: fade, seconds: 0.5}
    elements:
      - {type: media, source: first, fit: cover, zoom: 0.05}
      - type: stack
        place: clear
        height: 52%
        tall: {stretch: true}
        plate: background
        radius: 30
        padding: 36
        gap: 18
        enter: {type: rise, delay: 0.3}
        square: {padding: 26, gap: 12, height: 40%}
        wide: {width: 44%}
        children:
          - {type: logo, height: 84, size: 44, square: {height: 56, size: 34}}
          - {type: text, text: "{title}", style: headline, size: 56, lines: 2, square: {size: 44}}
          - type: row
            gap: 40
            align: end
            tall: {stretch: true}
            children:
              - {type: price, width: 50%, size: 64, stacked: true, square: {size: 50}}
              - {type: badge, text: "{call_to_action}", size: 48, square: {size: 38}}
          - {type: text, text: "{website}", size: 36, color: muted, square: {size: 30}}
