runtime: nodejs
description: The baseline policies for clusters of pulumi-lokomotive
