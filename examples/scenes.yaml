# One for each picture that draw_pictures.py makes, in order. `focus` is the product's box.
- focus: [0.36, 0.28, 0.64, 0.79]
- text: Light and leakproof
- text: Cold for 24 hours
  focus: [0.36, 0.28, 0.64, 0.79]
- text: Three sizes
  focus: [0.14, 0.29, 0.87, 0.79]
