"""Phrases such as people search with, put together from lists of words. The lists are model-written."""

import random


def _listed(text: str) -> list[str]:
    return [" ".join(entry.split()) for entry in text.split(",")]


_ONE = _listed("""
    a man, a woman, a boy, a girl, a person, a child, a young man, a young woman, a little boy,
    a little girl, an old man, an older woman, a baby, a teenager, a man, a woman, a blond child, a worker
""")
_SEVERAL = _listed("""
    two people, two men, two women, two girls, two boys, three people, a group of people, children,
    a man and a woman, a family, several people, a crowd, a woman and a child, young people
""")
_COLOURS = _listed("red, blue, black, white, green, yellow, pink, orange, grey, brown, purple, striped")
_CLOTHES = _listed("shirt, jacket, hat, dress, coat, helmet, t-shirt, sweater, uniform, swimsuit, vest, cap")
_DOING = _listed("""
    walking down a street, standing in front of a building, sitting on a bench, smiling at the camera,
    posing for a picture, running on the grass, jumping in the air, riding a bicycle, playing in the water,
    playing in the snow, standing on a beach, sitting at a table, talking on a phone, climbing a rock,
    hiking in the mountains, playing football, playing basketball, playing baseball, playing tennis,
    swimming in a pool, surfing a wave, skiing down a slope, doing a trick on a skateboard,
    racing a motorcycle, riding a horse, rowing a boat on a lake, fishing by a river,
    playing at a playground, on a swing, dancing at a party, playing music on a stage, eating a meal,
    drinking at a bar, cooking in a kitchen, reading a book, working at a computer, lying on a bed,
    sitting on the floor indoors, waiting at a station, crossing the road, shopping at a market,
    carrying a bag, holding a sign, holding an umbrella, taking a photo, looking at something,
    walking a dog, walking through a forest, standing in a field, watching the sunset, marching in a parade,
    wearing costumes, laughing together, playing with toys, throwing a ball, working on a building site,
    getting into a car, opening a door, standing by a wall, sitting on steps, in a city at night, in a park,
    outdoors, at a wedding, in a race, playing in the sand, camping by a fire, wearing sunglasses,
    competing in a match, riding on a dirt track, jumping into the water, looking at the view,
    on a crowded pavement, in an office, with raised arms
""")
_ANIMALS = _listed("""
    a dog, a black dog, a brown dog, a white dog, a small dog, two dogs, a puppy, a cat, a bird, a horse,
    a black and white dog, a spotted animal
""")
_ANIMALS_DOING = _listed("""
    running through a field, running on a beach, in the snow, in the water, jumping, playing on the grass,
    with something in its mouth, lying down, looking at the camera, in a garden, indoors, among trees,
    chasing a ball, standing by a fence, on a path, with a person
""")
_THINGS = _listed("""
    car, van, lorry, bus, bicycle, motorbike, train, tram, boat, ship, aeroplane, tractor, forklift,
    racing car, pram, scooter, chair, sofa, table, bed, lamp, shelf, mirror, window, clock, vase, bottle,
    cup, plate, bowl, kettle, fridge, television, laptop, phone, camera, keyboard, book, box, parcel,
    suitcase, handbag, backpack, boot, watch, ring, jacket, umbrella, ball, toy, doll, piano, drum, hammer,
    ladder, machine, sign, flag, fence, gate, tent, statue, flower, plant, butterfly, house, tower
""")
_OTHERS = _listed("""
    cow, sheep, goat, lion, tiger, monkey, fox, squirrel, duck, eagle, owl, parrot, snake, turtle, whale,
    insect, pizza, salad, cake, soup, sandwich, fruit, vegetables, meat, coffee, wine, dessert,
    a city skyline, an empty street, a car park, a motorway, a bridge, a church, a castle, ruins, a village,
    a harbour, a beach, the sea, a lake, a river, a waterfall, mountains, a snowy landscape, a desert,
    a forest, a meadow, a farm, a garden, clouds, a sunset, the night sky, rain, fog, fire, smoke,
    fireworks, a stadium, a living room, a kitchen, a bathroom, an office, a classroom, a warehouse, a shop,
    a restaurant, a corridor, a portrait, a face, hands, a selfie, a painting, a drawing, a cartoon, a logo,
    a map, a chart, a document, a receipt, a screenshot, a poster, handwriting, a pattern, a texture,
    a blurred picture, a dark picture, a view from above, a security camera's view, an old photograph,
    a close-up, an x-ray, a product on white
""")


def reference_phrases(count: int = 1000) -> list[str]:
    """Always the same: names of things, and sentences about people and animals."""
    choose = random.Random(0).choice
    forms = (
        lambda: f"{choose(_ONE)} {choose(_DOING)}",
        lambda: f"{choose(_ONE)} in a {choose(_COLOURS)} {choose(_CLOTHES)} is {choose(_DOING)}",
        lambda: f"{choose(_SEVERAL)} {choose(_DOING)}",
        lambda: f"{choose(_ANIMALS)} {choose(_ANIMALS_DOING)}",
    )
    phrases = dict.fromkeys([*_THINGS, *_OTHERS, *(f"a {choose(_COLOURS)} {thing}" for thing in _THINGS)])
    while len(phrases) < count:
        phrases[choose(forms)()] = None
    return list(phrases)[:count]
