# One for each picture that draw_pictures.py makes, in order. `focus` is the product's box.
- focus: [0.38, 0.32, 0.62, 0.74]
- text: Light and leakproof
- text: Cold for 24 hours
  focus: [0.38, 0.32, 0.62, 0.74]
- text: Three sizes
  focus: [0.19, 0.32, 0.82, 0.74]
