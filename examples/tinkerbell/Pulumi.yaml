name: lokomotive-tinkerbell
description: A bare-metal cluster whose machines Tinkerbell boots
runtime: nodejs
main: index.ts
