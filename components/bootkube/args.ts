/** The settings of the control plane and its add-ons. */
export interface ControlPlaneSettings {}
