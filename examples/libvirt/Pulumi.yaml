name: lokomotive-libvirt
description: A bare-metal cluster whose machines are libvirt guests
runtime: nodejs
main: index.ts
