"""Aircraft shapes. The unit is the fuselage's length; the nose is at (0, 0) and the tail at (0, 1)."""

from dataclasses import dataclass

import numpy as np

MIRROR = np.array([-1, 1])


@dataclass(frozen=True)
class Surface:
    """A pair of wings or tailplanes."""

    root: float  # from the nose to the leading edge, at the fuselage's side
    span: float
    sweep: float  # of the leading edge, in degrees
    root_chord: float
    tip_chord: float

    def leading_edge(self, share: float, width: float) -> np.ndarray:
        """The point `share` of the way from the right root to the tip, on a fuselage `width` wide."""
        outward = share * (self.span - width) / 2
        return np.array([width / 2 + outward, self.root + outward * np.tan(np.radians(self.sweep))])

    def outline(self, width: float, depth: float = 1) -> np.ndarray:
        """The right half, from the leading edge back through `depth` of the chord."""
        root, tip = self.leading_edge(0, width), self.leading_edge(1, width)
        tip_back, root_back = tip[1] + depth * self.tip_chord, root[1] + depth * self.root_chord
        return np.array([(0, root[1]), root, tip, (tip[0], tip_back), (root[0], root_back), (0, root_back)])


@dataclass(frozen=True)
class Airframe:
    width: float
    nose: float  # length of the taper
    wing: Surface
    tailplane: Surface | None = None
    wing_engines: tuple[float, ...] = ()  # shares of the way from root to tip
    rear_engines: bool = False
    propellers: bool = False

    def points(self) -> np.ndarray:
        """Nose, fuselage, tail, left wing tip and right wing tip; the tips at the middle of their chord."""
        tip = self.wing.outline(self.width, depth=0.5)[3]
        return np.array([(0, 0), (0, self.wing.root), (0, 1), tip * MIRROR, tip])

    def fuselage(self) -> np.ndarray:
        along = np.linspace(0, 1, 8)
        nose = np.stack([np.sin(along * np.pi / 2) ** 0.7, along * self.nose], axis=1)
        rear = np.stack([1 - 0.7 * along**1.5, 0.72 + 0.28 * along], axis=1)
        right = np.concatenate([nose, rear]) * (self.width / 2, 1)
        return np.concatenate([right, right[::-1] * MIRROR])

    def surfaces(self, depth: float = 1) -> list[np.ndarray]:
        """Outlines of the right wing and tailplane."""
        return [surface.outline(self.width, depth) for surface in (self.wing, self.tailplane) if surface]

    def engines(self) -> list[np.ndarray]:
        """Outlines of the right-hand nacelles and propellers."""
        nacelle = np.array([(-0.028, -0.1), (0.028, -0.1), (0.03, -0.03), (0.014, 0.05)])
        nacelle = np.concatenate([nacelle, nacelle[:1:-1] * MIRROR])
        blades = np.array([(-0.07, -0.112), (0.07, -0.112), (0.07, -0.1), (-0.07, -0.1)])
        mounts = [self.wing.leading_edge(share, self.width) for share in self.wing_engines]
        if self.rear_engines:
            mounts.append(np.array([self.width / 2 + 0.025, 0.76]))
        shapes = [nacelle * (0.75, 1), blades] if self.propellers else [nacelle]
        return [shape + mount for mount in mounts for shape in shapes]


_SWEPT_TAIL = Surface(0.85, 0.36, 35, 0.1, 0.04)
_STRAIGHT_TAIL = Surface(0.86, 0.48, 10, 0.12, 0.07)

# The first three are far apart, so that a tiny network learns them; the rest are their close relatives.
AIRFRAMES = {
    "twin_airliner": Airframe(0.11, 0.13, Surface(0.36, 0.95, 29, 0.19, 0.04), _SWEPT_TAIL, (0.28,)),
    "delta_fighter": Airframe(0.11, 0.3, Surface(0.3, 0.7, 62, 0.63, 0.05)),
    "quad_turboprop": Airframe(
        0.15, 0.12, Surface(0.33, 1.4, 2, 0.17, 0.1), _STRAIGHT_TAIL, (0.2, 0.48), propellers=True
    ),
    "quad_airliner": Airframe(0.1, 0.13, Surface(0.32, 0.98, 35, 0.21, 0.04), _SWEPT_TAIL, (0.27, 0.6)),
    "tailed_fighter": Airframe(0.13, 0.3, Surface(0.42, 0.7, 42, 0.33, 0.07), Surface(0.79, 0.44, 42, 0.18, 0.06)),
    "twin_turboprop": Airframe(
        0.13, 0.14, Surface(0.36, 1.25, 4, 0.15, 0.08), _STRAIGHT_TAIL, (0.22,), propellers=True
    ),
    "business_jet": Airframe(0.11, 0.17, Surface(0.4, 0.92, 26, 0.19, 0.05), _SWEPT_TAIL, rear_engines=True),
    "swept_bomber": Airframe(
        0.075, 0.1, Surface(0.22, 1.18, 37, 0.22, 0.07), Surface(0.8, 0.36, 42, 0.16, 0.04), (0.33, 0.65)
    ),
}
