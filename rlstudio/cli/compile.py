"""`rlstudio compile`"""

import argparse

from tqdm import tqdm


def declare(parser: argparse.ArgumentParser) -> None:
    pass


def perform(args: argparse.Namespace) -> None:
    from rlstudio.engine.warm import every_kernel

    for compile_one in tqdm(every_kernel(), "Compiling", unit=" kernels", mininterval=1):
        compile_one()
