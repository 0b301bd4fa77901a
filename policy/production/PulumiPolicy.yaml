runtime: nodejs
description: The production policies for clusters of pulumi-lokomotive
