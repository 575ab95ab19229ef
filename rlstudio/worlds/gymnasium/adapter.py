"""Any Gymnasium environment, as a world."""

import array
import contextlib
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np

from rlstudio.errors import InputError
from rlstudio.experiment.environment import FIRST_RELEASE, Environment
from rlstudio.experiment.worlds import FOUND_TRAITS
from rlstudio.kernels.arrays import Floats, within
from rlstudio.kernels.part import State, saved
from rlstudio.kernels.random import Random
from rlstudio.worlds.global_random import GlobalRandom
from rlstudio.worlds.gymnasium import calls
from rlstudio.worlds.gymnasium.box_actions import BoxActions, notes_on
from rlstudio.worlds.gymnasium.description import Description, describe
from rlstudio.worlds.gymnasium.frames import as_picture
from rlstudio.worlds.gymnasium.mujoco_frames import render
from rlstudio.worlds.gymnasium.observations import MISREAD
from rlstudio.worlds.gymnasium.registry import find_recipe
from rlstudio.worlds.user_code import EnvironmentCodeError
from rlstudio.worlds.world import NO_TIME_LIMIT, World

NOT_STARTED = -1
SEEDS = 2**31
RESET = -1
"""Among the stored actions: a new episode, without a new seed."""
VECTORS, _NO_VECTORS = "action_vectors", np.zeros(0)
STEPS_A_SEED, STEPS_A_SEED_IF_OWN, STEPS_A_SEED_IF_FINITE = 16, 256, 1024
"""At least. Seeding takes as long as two hundred steps of a light world, as a user's often is."""


class GymnasiumWorld(World):
    """Environments cannot be copied, so the state is the latest seed and the actions since."""

    episode_seed: int = saved("episode_seed")

    def __init__(self, environment: Environment, random: Random) -> None:
        self.name, self.recipe = environment.name, find_recipe(environment)
        self.env = self._make()
        self.description = found = self._describe(environment)
        super().__init__(found.layout, random)
        FOUND_TRAITS.update(dict.fromkeys((environment.identity, self.name), found.layout.traits))
        self.notes, self.episode_seed = found.notes + notes_on(self.layout.box), NOT_STARTED
        self._member, self._write = found.actions.member, found.reader.write
        self._actions = array.array("q")
        self._vectors = array.array("d")
        """The vectors of those actions that were continuous, end to end."""
        self._box_actions = found.actions if isinstance(found.actions, BoxActions) else None
        is_light = not self.recipe.is_gymnasiums_own and len(found.reader.shape) == 1
        usual = STEPS_A_SEED_IF_OWN if is_light else STEPS_A_SEED
        self._steps_a_seed = STEPS_A_SEED_IF_FINITE if self.layout.states else usual
        self._is_first_release = environment.observe == FIRST_RELEASE
        self._globals, self._is_at_play = GlobalRandom(), False
        self._may_draw_globally = not self.recipe.is_gymnasiums_own
        self._word_after_seeding = random.word
        self._is_masked, self._is_drawing = self.layout.masked, False
        self.configure(environment)

    def _make(self, **more: Any) -> gymnasium.Env:
        return self.recipe.make(**more)

    def _describe(self, environment: Environment) -> Description:
        return describe(environment, self.recipe, self.env)

    def configure(self, environment: Environment) -> None:
        self._is_timed_outside = self._is_first_release or environment.time_limit is not None
        self._set_inner_limit(self.env)

    def _set_inner_limit(self, env: Any) -> None:
        """A typed limit replaces the registered one, even where wrappers go around that."""
        if not self.recipe.wraps_its_limit:
            return
        timers = []
        while isinstance(env, gymnasium.Wrapper):
            if type(env) is gymnasium.wrappers.TimeLimit:
                timers.append(env)
            env = env.env
        wrappers = self.recipe.spec.additional_wrappers
        outer = min(sum(each.name == "TimeLimit" for each in wrappers), len(timers) - 1)
        limit = NO_TIME_LIMIT if self._is_timed_outside else self.recipe.spec.max_episode_steps
        timers[outer]._max_episode_steps = limit  # type: ignore[assignment]

    @contextlib.contextmanager
    def at_play(self) -> Iterator[None]:
        if self._is_at_play:
            yield
            return
        with self._globals.in_use():
            self._is_at_play = True
            try:
                yield
            finally:
                self._is_at_play = False

    def reset(self) -> None:
        if not self._is_at_play:
            with self.at_play():
                self.reset()
            return
        # Whoever reseeds our random stream, as an evaluation does, expects a fresh start.
        is_fresh = self.episode_seed == NOT_STARTED or self.random.word != self._word_after_seeding
        if is_fresh or self._is_first_release or len(self._actions) >= self._steps_a_seed:
            self._begin(int(self.random.below(SEEDS)))
            self._word_after_seeding = self.random.word
        else:
            self._begin(None)

    def step(self, action: int) -> float:
        if not self._is_at_play and self._may_draw_globally:
            with self.at_play():
                return self.step(action)
        boxed = self._box_actions
        member = boxed.member_at(self.action_vectors[action]) if boxed else self._member(action)
        try:
            result: Any = self.env.step(member)
        except (Exception, SystemExit) as error:
            raise EnvironmentCodeError.caused_by(error, f"step() of {self.name}") from error
        self._actions.append(action)
        if boxed and action == len(boxed.names):
            self._vectors.frombytes(self.action_vector.tobytes())
        try:
            seen, reward, terminated, truncated, info = result
            reward = float(reward)
            if reward - reward:  # not finite
                raise ValueError
            self._write(seen, self.observation)
            if terminated or truncated:
                self.terminated, self.truncated = terminated, truncated
        except MISREAD:
            reward, info = self._take_carefully(result)
        if self._is_masked:
            self._read_mask(info)
        return reward

    def _take_carefully(self, result: Any) -> tuple[float, dict[str, Any]]:
        """Take on a step's result that is not quite as it should be, or name the fault."""
        seen, reward, terminated, truncated, info = calls.read_step(result, self.name)
        try:
            self._observe(seen)
        except EnvironmentCodeError:
            if not (terminated or truncated or self._is_at_limit()):
                raise
            terminated = True  # a bust hand, say: no state is left whose value could count
        self.terminated, self.truncated = terminated, truncated
        return reward, info

    def _is_at_limit(self) -> bool:
        limit = self.layout.time_limit
        return len(self._actions) >= limit and RESET not in self._actions[-limit:]

    def _begin(self, seed: int | None) -> None:
        seen, info = calls.reset(self.env, self.recipe, seed)
        self._observe(seen)
        if self._is_masked:
            self._read_mask(info)
        if seed is None:
            self._actions.append(RESET)
        else:
            self.episode_seed, self._actions = seed, array.array("q")
            self._vectors = array.array("d")
        self.terminated = self.truncated = False

    def _observe(self, seen: Any) -> None:
        try:
            self._write(seen, self.observation)
        except MISREAD as error:
            shown = " ".join(reprlib.repr(seen).split())
            reason = f"{self.name} showed {shown}, which is not in its {self.env.observation_space}"
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise EnvironmentCodeError(f"{reason}: {cause}") from error

    def _read_mask(self, info: Any) -> None:
        try:
            mask = calls.mask_of(self.env, info)
        except (Exception, SystemExit) as error:
            raise EnvironmentCodeError.caused_by(error, f"action_masks() of {self.name}") from error
        try:
            self.description.actions.read_mask(mask, self.forbidden)
        except MISREAD as error:
            raise EnvironmentCodeError(
                f"the action_mask of {self.name} is wrong: {error}"
            ) from None

    def gymnasium_action(self, action: int) -> Any:
        return self._member(action)

    def gymnasium_vector(self, vector: np.ndarray) -> Any:
        assert self._box_actions
        return self._box_actions.member_at(vector)

    def _amounts_of(self, action: Any) -> np.ndarray:
        assert self._box_actions
        return self._box_actions.amounts_of(action)

    def flatten(self, observation: Any) -> Floats:
        row = np.zeros_like(self.observation)
        try:
            self._write(observation, row)
        except MISREAD as error:
            reason = f"an observation here is in {self.env.observation_space}"
            raise InputError(f"{reason}: {error}") from None
        return row

    @property
    def draws(self) -> bool:
        metadata = self.env.metadata
        return "rgb_array" in (metadata.get("render_modes") or metadata.get("render.modes") or ())

    def frame(self) -> np.ndarray | None:
        if not self.draws or self.episode_seed == NOT_STARTED:
            return None
        if not self._is_drawing:
            self._is_drawing = True
            self._start_drawing()
        try:
            # Whatever drawing takes from `random` must not change the episode.
            with GlobalRandom(self._globals).in_use():
                rendered = render(self.env)
        except (Exception, SystemExit) as error:
            raise EnvironmentCodeError.caused_by(error, f"render() of {self.name}") from error
        try:
            return None if rendered is None else as_picture(rendered)
        except ValueError as error:
            raise EnvironmentCodeError(f"render() of {self.name} returned {error}") from None

    def _start_drawing(self) -> None:
        """Until now it was made without a `render_mode`, which can slow every step."""
        plain, generators = self.env, self._globals
        state = {name: np.copy(each) for name, each in self.state().items()}
        with contextlib.suppress(InputError):  # its constructor may take no such argument
            if plain.render_mode != "rgb_array":
                self.env, self._globals = self._make(render_mode="rgb_array"), GlobalRandom()
                self._set_inner_limit(self.env)
                with self.at_play():
                    self._begin(self.episode_seed)
                    # An episode that has only begun may as well be this one.
                    if self._replay(state) or not state["actions"].size:
                        plain, generators, state = self.env, self._globals, self.state()
        self.env, self._globals = plain, generators
        super().restore(state)
        self._actions = array.array("q", state["actions"].tobytes())
        self._vectors = array.array("d", state.get(VECTORS, _NO_VECTORS).tobytes())
        if self.env.render_mode != "rgb_array":
            self.env.unwrapped.render_mode = "rgb_array"

    def state(self) -> State:
        state = super().state() | {"actions": np.array(self._actions, np.int64)}
        return state | {VECTORS: np.array(self._vectors)} if self._box_actions else state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        played_seed, played = self.episode_seed, np.array(self._actions, np.int64)
        actions = state.get("actions", np.empty(()))
        is_list = actions.ndim == 1 and actions.dtype == np.int64
        kinds = self.layout.actions + bool(self._box_actions)
        if not is_list or not within(actions - RESET, kinds - RESET):
            raise self._damaged("actions")
        vectors, played_vectors = state.get(VECTORS, _NO_VECTORS), np.array(self._vectors)
        numbers = np.count_nonzero(actions == self.vector_action) * len(self.action_vector)
        if (vectors.shape, vectors.dtype) != ((numbers,), float) or not np.isfinite(vectors).all():
            raise self._damaged(VECTORS)
        # The arrays may be views of our own.
        state = {name: np.copy(each) for name, each in state.items()}
        was_over = self.terminated, self.truncated
        super().restore(state)
        self._word_after_seeding = self.random.word
        if self.episode_seed == NOT_STARTED:
            self._actions, self._vectors = array.array("q"), array.array("d")
            return
        with self.at_play():
            # A copy that follows another world only has to catch up.
            pairs = (actions, played), (vectors, played_vectors)
            is_behind = all(np.array_equal(whole[: len(own)], own) for whole, own in pairs)
            if self.episode_seed == played_seed and is_behind:
                self.terminated, self.truncated = was_over
            else:
                self._begin(self.episode_seed)
            try:
                if self._replay(state):
                    return
            except EnvironmentCodeError:
                self.terminated = True  # it did not fail here before, and the agent must open
            self.caution = (
                f"{self.name} did not repeat its episode from the same seed and actions, so this "
                "run goes on differently. Draw its random numbers from self.np_random, after "
                "super().reset(seed=seed), and keep nothing from one episode to the next."
            )
            if self.terminated or self.truncated:
                self._begin(self.episode_seed)

    def is_valid(self) -> bool:
        return super().is_valid() and NOT_STARTED <= self.episode_seed < SEEDS

    def _replay(self, stored: Mapping[str, np.ndarray]) -> bool:
        """Take the stored actions that are left, and say whether they lead where they did."""
        for action in stored["actions"][len(self._actions) :].tolist():
            if action == RESET:
                self._begin(None)
            elif self.terminated or self.truncated or (self._is_masked and self.forbidden[action]):
                return False
            else:
                if action == self.vector_action:
                    first = len(self._vectors)
                    self.action_vector[:] = stored[VECTORS][first : first + len(self.action_vector)]
                self.step(action)
        if not np.array_equal(self.observation, stored["observation"]):
            return False
        self.terminated, self.truncated = bool(stored["terminated"]), bool(stored["truncated"])
        return True
