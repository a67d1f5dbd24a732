"""nnU-Net's own trainer, held to a time. It runs in the peer's environment, where it trains fold 0.

The network, patch, loss, optimiser and augmentation are those that nnU-Net planned. Three changes
favour it on a CPU: its learning rate falls to zero by the clock, it gets the same bfloat16
arithmetic as radquorum, and its batch is its own least, 2, since its time is for few steps.
"""

import sys
import time


def main(minutes: float) -> None:
    began = time.monotonic()
    import torch
    from nnunetv2.run.run_training import get_trainer_from_args

    trainer = get_trainer_from_args("1", "3d_fullres", 0, device=torch.device("cpu"))
    trainer.configuration_manager.configuration["batch_size"] = 2
    trainer.on_train_start()
    trainer.network.train()
    steps, fast = 0, torch.cpu._is_avx512_bf16_supported()
    forward = torch.autocast("cpu", torch.bfloat16, fast)(trainer.network.forward)
    trainer.network.forward = lambda images: [scale.float() for scale in forward(images)]
    while (share := (time.monotonic() - began) / (60 * minutes)) < 1:
        trainer.lr_scheduler.step(share * trainer.num_epochs)
        loss = trainer.train_step(next(trainer.dataloader_train))["loss"]
        steps += 1
        if steps % 20 == 0:
            print(f"Step {steps}, {share:.0%} of the time: loss {loss:.3f}", flush=True)
    trainer.on_train_end()
    print(f"{steps} steps in {time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main(float(sys.argv[1]))
