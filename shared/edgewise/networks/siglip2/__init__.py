"""SigLIP 2 base (Tschannen et al. 2025): two towers, which embed pictures and words in one space."""

from edgewise.networks.sources import WEIGHTS, Published, Source

TOKENIZER = "tokenizer.json"
SIGLIP2_BASE = Source(
    name="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    files={
        WEIGHTS: Published("612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b", 1_500_800_904),
        TOKENIZER: Published("cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322", 34_363_039),
    },
    alternative="--profile deep (88 MB, no search by text) or --profile classic (no download)",
)
SIZE = 768
